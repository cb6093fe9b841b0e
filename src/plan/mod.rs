//! Plans, reviews and the loop driver.
