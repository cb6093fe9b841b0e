//! Keeps real clients off the network.

/// Runs `work` where only loopback exists, if the kernel allows that.
///
/// A network namespace belongs to a thread and to all that the thread starts, so the model and
/// its clients must both be started inside `work`.
pub(crate) fn offline<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| {
        let isolated = scope.spawn(|| {
            #[cfg(target_os = "linux")]
            leave_the_network();
            work()
        });
        isolated
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

#[cfg(target_os = "linux")]
fn leave_the_network() {
    use std::os::fd::AsRawFd;

    // SAFETY: this moves only the calling thread, and takes no pointer.
    if unsafe { libc::unshare(libc::CLONE_NEWNET) } != 0 {
        return;
    }
    let socket = std::os::unix::net::UnixDatagram::unbound().unwrap();
    // SAFETY: `ifreq` is plain data, for which all zeroes are valid.
    let mut interface: libc::ifreq = unsafe { std::mem::zeroed() };
    for (slot, letter) in interface.ifr_name.iter_mut().zip(b"lo") {
        *slot = libc::c_char::try_from(*letter).unwrap();
    }
    interface.ifr_ifru.ifru_flags = libc::IFF_UP as libc::c_short;
    // SAFETY: the socket is open, and the request reads one `ifreq`, which outlives the call.
    let status = unsafe { libc::ioctl(socket.as_raw_fd(), libc::SIOCSIFFLAGS as _, &interface) };
    assert_eq!(
        status,
        0,
        "loopback should come up: {}",
        std::io::Error::last_os_error()
    );
}
