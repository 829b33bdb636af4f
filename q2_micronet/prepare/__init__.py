"""From raw tables to the checked, filtered data that every estimator takes."""
