"""`xlaic.compare`, `xlaic.fit_severity` and `xlaic.fit_frequency`."""
