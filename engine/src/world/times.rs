//! Ticks as people write and read them.

use whilom_query::value::Calendar;

use super::World;
use crate::Value;
use crate::error::Error;

/// Such a text is never a sum, or `1950-02-30` would be a subtraction and `01/06/1950` a division.
fn begins_like_date(text: &str) -> bool {
    let numbers = text.split(|it: char| !it.is_ascii_digit() && !"-/".contains(it)).next().unwrap_or("");
    let digits: Vec<usize> = numbers.split(['-', '/']).map(str::len).collect();
    matches!(digits[..], [4, 1 | 2, ..] | [1 | 2, 4] | [1 | 2, 1 | 2, 2 | 4])
}

impl World {
    /// The tick that a number, a date or a duration since the start stands for.
    ///
    /// ```
    /// let mut world = whilom::World::from_text(r#"calendar tick = 1 day, start = "2000-01-01";"#, &Default::default())?;
    /// assert_eq!(world.parse_tick("2000-02-01")?, 31);
    /// assert_eq!(world.parse_tick("2 weeks")?, 14);
    /// assert_eq!(world.date(31).as_deref(), Some("2000-02-01"));
    /// # Ok::<(), whilom::Error>(())
    /// ```
    pub fn parse_tick(&mut self, text: &str) -> Result<i64, Error> {
        self.parse_date(text)?.map_or_else(|| self.parse_int(text), Ok)
    }

    /// A number of ticks from now: a number, a duration, or as many as there are up to a date.
    #[doc = example!(r#"assert_eq!((world.parse_count("2 weeks")?, world.parse_count("1900-01-08")?), (14, 2));"#)]
    pub fn parse_count(&mut self, text: &str) -> Result<i64, Error> {
        let now = self.now();
        let count = self.parse_date(text)?.map_or_else(|| self.parse_int(text), |tick| Ok(tick - now))?;
        if count < 0 { Err(Error::request(format!("{text:?} is before now, which is tick {now}"))) } else { Ok(count) }
    }

    fn parse_date(&self, text: &str) -> Result<Option<i64>, Error> {
        let text = text.trim().trim_matches('"');
        if !begins_like_date(text) {
            return Ok(None);
        }
        let calendar = self
            .program
            .vocabulary
            .calendar
            .ok_or_else(|| Error::request(format!("{text} is a date, and this world has no `calendar`")))?;
        let tick = Calendar::parse(text).and_then(|moment| calendar.tick(moment));
        tick.map(Some).ok_or_else(|| {
            Error::request(format!("{text:?} is not a date: write the year, month and day, as in 1950-06-01"))
        })
    }

    /// The last tick of the day that a text names, if it is a date without a time.
    pub(super) fn end_of_day(&self, text: &str) -> Option<i64> {
        self.parse_date(&format!("{}T23:59:59.999999999", text.trim().trim_matches('"'))).ok()?
    }

    fn parse_int(&mut self, text: &str) -> Result<i64, Error> {
        if let Ok(int) = text.trim().parse() {
            return Ok(int);
        }
        match self.query(format!("ticks = {text}")).map(|answer| answer.rows().collect::<Vec<_>>().concat()).as_deref()
        {
            Ok([Value::Int(int)]) => Ok(*int),
            Err(error) if error.message().contains("rounds to zero ticks") => {
                Err(Error::request(format!("{text:?} is less than half of a tick")))
            }
            _ if self.program.vocabulary.calendar.is_none() => {
                Err(Error::request(format!("{text:?} is not a number of ticks, and dates and days need a `calendar`")))
            }
            _ => Err(Error::request(format!(
                "{text:?} is not a number of ticks, a date such as 1950-06-01 or a duration such as \"50 years\""
            ))),
        }
    }

    /// The day on which a tick begins, if the world has a calendar.
    #[doc = example!(r#"assert_eq!(world.date(31).as_deref(), Some("1900-02-01"));"#)]
    pub fn date(&self, tick: i64) -> Option<String> {
        Some(self.program.vocabulary.calendar?.moment(tick)?.date().to_string())
    }
}
