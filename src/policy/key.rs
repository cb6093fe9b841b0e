//! One key of the config, and the shape of its value.

#[derive(Debug)]
pub struct Key {
    pub name: &'static str,
    pub shape: Shape,
    pub about: &'static str,
    /// A table that lacks this key, or has a mistake in it, is dropped whole.
    pub required: bool,
}

#[derive(Debug)]
pub enum Shape {
    Text,
    /// One of these words, in any letter case.
    Choice(&'static [&'static str]),
    Bool,
    /// A whole number from the first to the second.
    Integer(i64, i64),
    /// Any number that is not negative.
    Number,
    /// Text such as `20s`: read it with `clock::parse_duration`.
    Duration,
    /// A string or a list. It is stored as a list of words.
    Command,
    Glob,
    HookId,
    ProfileName,
    /// A single item is read as a list of one.
    List(&'static Shape),
    Table(&'static [Key]),
    /// One of these words, or a table with these keys.
    ChoiceOrTable(&'static [&'static str], &'static [Key]),
    /// A table whose keys the user chooses.
    Map(&'static Shape),
    /// A [`Shape::Map`] whose keys are read in any letter case.
    Named(&'static Shape),
}

impl Key {
    pub const fn new(name: &'static str, shape: Shape, about: &'static str) -> Self {
        Self {
            name,
            shape,
            about,
            required: false,
        }
    }

    pub const fn required(self) -> Self {
        Self {
            required: true,
            ..self
        }
    }
}
