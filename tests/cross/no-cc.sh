#!/bin/sh
# Stands in for a C compiler and an archiver where nothing is linked: it leaves each output empty.
previous=
for argument; do
  case $previous in -o | cq | cqD | crs) : >"$argument" ;; esac
  previous=$argument
done
