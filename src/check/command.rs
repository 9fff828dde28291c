//! Runs a user's command on text, within limits.

use std::io::{self, Read, Write};
use std::process::{Child, Command, ExitStatus, Output, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Sender};
use std::thread;
use std::time::{Duration, Instant};

/// How soon a run notices that it was cancelled.
const PATIENCE: Duration = Duration::from_millis(20);

/// A command line for the system's shell that reads text on standard input.
///
/// On Unix, whatever the command starts is killed when the run ends, or this process does.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ShellCommand {
    /// The command line.
    pub line: String,
    /// How long one run may take.
    pub time_limit: Duration,
    /// How many bytes one run may write to each of its two outputs.
    pub output_limit: usize,
}

/// Why a [`ShellCommand`] gave no output.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum CommandError {
    /// The shell could not be started, or its output not read.
    #[error("could not be run: {0}")]
    Io(#[from] io::Error),
    /// It ran past its time limit.
    #[error("did not end within {0:?}")]
    TimedOut(Duration),
    /// It wrote past its output limit.
    #[error("wrote more than {0} bytes")]
    TooMuchOutput(usize),
    /// The caller stopped it.
    #[error("was cancelled")]
    Cancelled,
    /// It ended without success.
    #[error("failed ({status}){}{}", if stderr.is_empty() { "" } else { ":\n" }, stderr.trim_end())]
    Failed {
        /// How it ended.
        status: ExitStatus,
        /// What it wrote to standard error.
        stderr: String,
    },
}

impl ShellCommand {
    /// A command that may take a minute and write 256 MiB.
    pub fn new(line: impl Into<String>) -> Self {
        Self { line: line.into(), time_limit: Duration::from_secs(60), output_limit: 256 << 20 }
    }

    /// What the command prints for `input`, if it succeeds.
    pub fn run(&self, input: &str) -> Result<String, CommandError> {
        self.run_until(input, &AtomicBool::new(false))
    }

    /// Like [`run`](Self::run), but gives up as soon as `cancelled` is set.
    pub fn run_until(&self, input: &str, cancelled: &AtomicBool) -> Result<String, CommandError> {
        let Output { status, stdout, stderr } = self.output(input, cancelled)?;
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        if status.success() {
            Ok(text(&stdout))
        } else {
            Err(CommandError::Failed { status, stderr: text(&stderr) })
        }
    }

    fn output(&self, input: &str, cancelled: &AtomicBool) -> Result<Output, CommandError> {
        let started = Instant::now();
        let mut job = Job::start(&self.line)?;
        let (sender, closed) = mpsc::channel();
        let (mut stdin, input) = (job.shell.stdin.take().expect("piped"), input.to_owned());
        // A command need not read its input, so a failed write is no error.
        thread::Builder::new().spawn(move || stdin.write_all(input.as_bytes()))?;
        self.collect(0, job.shell.stdout.take().expect("piped"), sender.clone())?;
        self.collect(1, job.shell.stderr.take().expect("piped"), sender)?;

        let mut streams = [None, None];
        let mut pause = Duration::from_micros(50);
        loop {
            match closed.recv_timeout(PATIENCE) {
                Ok((stream, bytes)) => streams[stream] = Some(bytes?),
                Err(mpsc::RecvTimeoutError::Timeout) => {}
                Err(mpsc::RecvTimeoutError::Disconnected) => {
                    thread::sleep(pause);
                    pause = PATIENCE.min(2 * pause);
                }
            }
            if streams.iter().flatten().any(|bytes| bytes.len() > self.output_limit) {
                return Err(CommandError::TooMuchOutput(self.output_limit));
            }
            if let Some(status) = job.shell.try_wait()? {
                if let [Some(stdout), Some(stderr)] = streams {
                    return Ok(Output { status, stdout, stderr });
                }
                // Something that it left in the background may hold its outputs open.
                job.kill_descendants();
            }
            if cancelled.load(Ordering::Relaxed) {
                return Err(CommandError::Cancelled);
            }
            if started.elapsed() > self.time_limit {
                return Err(CommandError::TimedOut(self.time_limit));
            }
        }
    }

    /// Sends what `pipe` holds once it is closed or past the limit.
    fn collect(
        &self,
        stream: usize,
        pipe: impl Read + Send + 'static,
        sender: Sender<(usize, io::Result<Vec<u8>>)>,
    ) -> io::Result<()> {
        let mut pipe = pipe.take((self.output_limit as u64).saturating_add(1));
        let read = move || {
            let mut bytes = Vec::new();
            sender.send((stream, pipe.read_to_end(&mut bytes).map(|_| bytes))).is_ok()
        };
        thread::Builder::new().spawn(read).map(drop)
    }
}

/// A running shell, which is killed with all that it started when this is dropped.
struct Job {
    shell: Child,
    /// Leads the shell's process group, and kills that group when its input is closed. The system
    /// closes it if this process dies, so no signal handler is needed.
    guard: Option<Child>,
}

impl Job {
    #[cfg(unix)]
    fn start(line: &str) -> io::Result<Self> {
        use std::os::unix::process::CommandExt;

        let shell = |line: &str, group: u32| {
            spawn_piped(Command::new("sh").args(["-c", line]).process_group(group as i32))
        };
        let mut guard = shell("read line; kill -s KILL 0", 0)?;
        match shell(line, guard.id()) {
            Ok(shell) => Ok(Self { shell, guard: Some(guard) }),
            Err(error) => guard.wait().and(Err(error)),
        }
    }

    #[cfg(not(unix))]
    fn start(line: &str) -> io::Result<Self> {
        Ok(Self { shell: spawn_piped(Command::new("cmd").args(["/C", line]))?, guard: None })
    }

    fn kill_descendants(&mut self) {
        // Waiting closes the guard's input first.
        drop(self.guard.take().map(|mut guard| guard.wait()));
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        self.kill_descendants();
        drop(self.shell.kill().and_then(|()| self.shell.wait()));
    }
}

fn spawn_piped(command: &mut Command) -> io::Result<Child> {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()
}
