"""The steps of a trial, a file for each concept, and the means to call a user's version of one."""
