-- Apply partitions' reports on the coordinator of a Cluster.
--
-- Arguments
--   reservation        the ID of a reservation to end, since the reports now count its jobs, or ''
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
