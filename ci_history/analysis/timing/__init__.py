"""Judges each job against its time limit. judge.py puts together a series, its baseline, its overruns and a sizing."""
