-- Accept jobs. Returns the time, and what `admit` said of each.

return {now, admit()}
