//! Numbers as decimal digits, so that rounding sees what a reader sees: 1.005 is a tie.

/// An exact decimal number, NaN or an infinity.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct Decimal {
    pub(super) negative: bool,
    pub(super) class: Class,
    /// Most significant first, with no zero at either end.
    digits: Vec<u8>,
    /// The power of ten of the first digit.
    magnitude: i32,
}

#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub(super) enum Class {
    #[default]
    Finite,
    Infinite,
    NaN,
}

impl From<f64> for Decimal {
    /// Takes the shortest digits that identify the number.
    fn from(number: f64) -> Self {
        let class = if number.is_nan() { Class::NaN } else { Class::Infinite };
        let special = || Decimal { negative: number < 0.0, class, ..Decimal::default() };
        let digits = Decimal::parse(ryu_js::Buffer::new().format(number.abs()));
        digits.map_or_else(special, |digits| Decimal { negative: number.is_sign_negative(), ..digits })
    }
}

impl Decimal {
    /// Reads digits with an optional sign, point and exponent, keeping every digit. `None` for any other text, and
    /// for a number that an `f64` would turn into zero or infinity.
    pub fn parse(text: &str) -> Option<Decimal> {
        let number: f64 = text.parse().ok().filter(|number: &f64| number.is_finite())?;
        let (mantissa, exponent) = text.trim_start_matches(['+', '-']).split_once(['e', 'E']).unwrap_or((text, "0"));
        let mantissa = mantissa.trim_start_matches(['+', '-']);
        let whole = i32::try_from(mantissa.find('.').unwrap_or(mantissa.len())).ok()?;
        let mut decimal = Decimal {
            negative: number.is_sign_negative(),
            class: Class::Finite,
            digits: mantissa.bytes().filter(u8::is_ascii_digit).map(|digit| digit - b'0').collect(),
            magnitude: exponent.parse::<i32>().ok()?.checked_add(whole - 1)?,
        };
        decimal.trim();
        (number != 0.0 || decimal.is_zero()).then_some(decimal)
    }

    pub(super) fn is_zero(&self) -> bool {
        self.class == Class::Finite && self.digits.is_empty()
    }

    /// The power of ten of the first digit; 0 for zero.
    pub(super) fn magnitude(&self) -> i32 {
        self.magnitude
    }

    /// The power of ten of the last digit that is not zero; 1 for zero.
    pub(super) fn lowest(&self) -> i32 {
        self.magnitude + 1 - self.digits.len() as i32
    }

    pub(super) fn digit(&self, power: i32) -> u8 {
        usize::try_from(self.magnitude - power).ok().and_then(|at| self.digits.get(at)).copied().unwrap_or(0)
    }

    /// The digits from the power `high` down to `low`, as text.
    pub(super) fn text(&self, high: i32, low: i32) -> String {
        (low..=high).rev().map(|power| char::from(b'0' + self.digit(power))).collect()
    }

    /// The number that the `count` digits from the power `low` upwards spell.
    pub(super) fn window(&self, low: i32, count: i32) -> i32 {
        (low..low + count).rev().fold(0, |sum, power| sum * 10 + i32::from(self.digit(power)))
    }

    /// Multiplies by a power of ten.
    pub(super) fn shifted(mut self, powers: i32) -> Decimal {
        if !self.digits.is_empty() {
            self.magnitude += powers;
        }
        self
    }

    /// Rounds to a multiple of `step` times ten to the `power`. Twice `step` divides 10,000.
    pub(super) fn rounded(mut self, power: i32, step: i32, mode: &str) -> Decimal {
        let units = self.window(power, 4);
        // What would be cut off, in twentieths of a unit. It is odd if it falls between two tenths.
        let excess = (units % step * 10 + i32::from(self.digit(power - 1))) * 2 + i32::from(self.lowest() < power - 1);
        if excess == 0 || self.digits.is_empty() {
            return self;
        }
        let away = match mode {
            _ if mode.starts_with("half") && excess != step * 10 => excess > step * 10,
            "ceil" | "halfCeil" => !self.negative,
            "floor" | "halfFloor" => self.negative,
            "trunc" | "halfTrunc" => false,
            "halfEven" => units / step % 2 == 1,
            _ => true,
        };
        let top = self.magnitude.max(power + 3) + 1;
        let mut digits: Vec<u8> = (power..=top).rev().map(|power| self.digit(power)).collect();
        let mut carry = if away { step } else { 0 } - units % step;
        for digit in digits.iter_mut().rev() {
            carry += i32::from(*digit);
            (*digit, carry) = (carry.rem_euclid(10) as u8, carry.div_euclid(10));
        }
        (self.digits, self.magnitude) = (digits, top);
        self.trim();
        self
    }

    fn trim(&mut self) {
        while self.digits.pop_if(|digit| *digit == 0).is_some() {}
        let zeros = self.digits.iter().take_while(|&&digit| digit == 0).count();
        self.digits.drain(..zeros);
        self.magnitude = if self.digits.is_empty() { 0 } else { self.magnitude.saturating_sub(zeros as i32) };
    }
}
