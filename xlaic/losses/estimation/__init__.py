"""The likelihoods of records, the search for a maximum, and the tests of fit."""
