#[cfg(unix)]
mod command;
