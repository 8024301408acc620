-- Update a Cluster's coordinator with the backlogs that partitions have reported.
--
-- Arguments
--   reservation        the ID of capacity that reserve.lua held for jobs that the reports now
--                      count, and which is to be released, or ''
--   ARGV[2] and after  the reports
-- Reply
--   nil.

local coordinator = require('coordinator')
local script = require('script')

return script.run(function()
  script.allow_writes_when_full()
  coordinator.apply_reports()
  coordinator.end_reservation(script.args.reservation)
end)
