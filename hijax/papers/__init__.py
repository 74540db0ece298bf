"""The four papers' experiments: their set-up, claims and figures."""
