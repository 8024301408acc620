-- Keep an excerpt of something that a worker could not read, for an operator to look at.
--
-- Arguments
--   reason   what was wrong with it, on one line
--   ARGV[2]  its content
-- Reply
--   nil.

local dead_letters = require('dead_letters')
local script = require('script')

return script.run(function()
  script.allow_writes_when_full()
  dead_letters.add(script.args.reason, ARGV[2])
end)
