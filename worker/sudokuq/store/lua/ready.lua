-- Write, as accepting one board would. Returns what would be in that board's way, or nil.

count('writes', 1)
return limit_passed(open_limits(), CHECKS, 1)
  or not take_memory(RECORD_BYTES, ADMITTED[CHECKS]) and 'memory'
