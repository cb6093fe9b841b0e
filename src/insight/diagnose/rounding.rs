//! Rounding as the original tool does it, so that the figures agree to the last digit.

/// Rounds the exact binary value, ties to even. Multiplying by ten first would round twice.
pub(super) fn one_decimal(number: f64) -> f64 {
    // Adding zero turns -0.0 into 0.0.
    format!("{number:.1}").parse().unwrap_or(number) + 0.0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ties_round_to_even_on_the_exact_value() {
        let rounded = [6.25, 2.25, 0.35, 0.75, -0.01].map(|number| one_decimal(number).to_string());
        assert_eq!(rounded, ["6.2", "2.2", "0.3", "0.8", "0"]);
    }
}
