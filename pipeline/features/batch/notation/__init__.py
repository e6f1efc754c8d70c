"""The notation of exports: units in headers, short years, timestamps, clock durations and accounting dashes."""
