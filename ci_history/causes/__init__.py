"""Why a job or an attempt stopped. Pure functions on plain values."""
