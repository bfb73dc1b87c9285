"""`falsify is-xcs`: properties that every correct XCS has, and the search for one that breaks."""
