// The viewer's keys and live updates.
