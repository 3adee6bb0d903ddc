//! Signs of life during long work. They go only to a terminal, and only once the work has proved slow.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use indicatif::{DecimalBytes, HumanCount, HumanDuration, ProgressBar, ProgressFinish, ProgressState, ProgressStyle};
use whilom::internal::gauge::{self, Pass};

use crate::output::terminal;
use crate::output::text::harmless;

const PATIENCE: Duration = Duration::from_millis(300);
const BAR: &str = "━╸─";
const FRAME: Duration = Duration::from_millis(100);

/// A count of work done, with its rate and, if the total is known, the time left. It is wiped when dropped.
pub struct Progress {
    started: Instant,
    bar: Option<ProgressBar>,
}

impl Progress {
    /// `unit` is a plural, such as "ticks".
    pub fn new(total: Option<u64>, unit: &'static str) -> Self {
        let template = match total {
            Some(_) => format!("{{wide_bar:.cyan/dim}} {{human_pos}} of {{human_len}} {unit}, {{rate}}, {{eta}} left"),
            None => format!("{{spinner:.cyan}} {{human_pos}} {unit}, {{rate}}"),
        };
        let style = style(&template).progress_chars(BAR).with_key("rate", write_rate);
        let bar = terminal::is_watched().then(|| total.map_or_else(ProgressBar::no_length, ProgressBar::new));
        Self {
            started: Instant::now(),
            bar: bar.map(|bar| bar.with_style(style).with_finish(ProgressFinish::AndClear)),
        }
    }

    fn shown(&self) -> Option<&ProgressBar> {
        self.bar.as_ref().filter(|_| self.started.elapsed() >= PATIENCE)
    }

    pub fn set(&self, done: u64) {
        self.shown().inspect(|bar| bar.set_position(done));
    }

    /// The same, for a total that is only learnt on the way.
    pub fn set_of(&self, done: u64, total: u64) {
        self.shown().inspect(|bar| {
            bar.update(|state| {
                state.set_len(total);
                state.set_pos(done);
            })
        });
    }
}

fn write_rate(state: &ProgressState, out: &mut dyn std::fmt::Write) {
    let _ = match state.per_sec() {
        rate if rate < 10.0 => write!(out, "{rate:.1} a second"),
        rate => write!(out, "{} a second", HumanCount(rate as u64)),
    };
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).expect("the templates are well formed")
}

/// Does work whose size is not known. It shows a bar while the library is in a long pass, and else a spinner.
pub fn waiting<T>(doing: &'static str, work: impl FnOnce() -> T) -> T {
    if !terminal::is_watched() {
        return work();
    }
    gauge::watch();
    let (working, done) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            let (line, mut pause) = (ProgressBar::no_length(), PATIENCE);
            let spinner = style(&format!("{{spinner:.cyan}} {doing}, {{elapsed}}"));
            let bar = style("{bar:20.cyan/dim} {wide_msg}").progress_chars(BAR);
            while done.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
                let pass = gauge::outermost().filter(|pass| pass.began.elapsed() > FRAME);
                line.set_style(if pass.is_some() { bar.clone() } else { spinner.clone() });
                if let Some(pass) = pass {
                    line.set_length(pass.total);
                    line.set_position(pass.done());
                    line.set_message(report(&pass));
                }
                line.tick();
                pause = FRAME;
            }
            line.finish_and_clear();
        });
        let _until_the_work_ends = working;
        work()
    })
}

/// The time left comes first, since a narrow terminal cuts the end off.
fn report(pass: &Pass) -> String {
    let rate = pass.done() as f64 / pass.began.elapsed().as_secs_f64();
    let left = HumanDuration(Duration::from_secs(((pass.total - pass.done()) as f64 / rate).ceil() as u64));
    let rate = match pass.unit {
        "bytes" => DecimalBytes(rate as u64).to_string(),
        "parts" => percent(rate / pass.total as f64),
        unit => format!("{} {unit}", HumanCount(rate.ceil() as u64)),
    };
    format!("{left:#} left, {rate} a second, {}", harmless(&pass.doing))
}

/// To two significant digits.
fn percent(share: f64) -> String {
    format!("{:.*}%", (-1.0 - share.log10().floor()).clamp(0.0, 9.0) as usize, 100.0 * share)
}
