-- Delete everything that is stored for an ended job.
--
-- The caller has cancelled the job first. So if the job under this name is open, it is a new one
-- with the same ID, and is left alone.
--
-- Arguments
--   name  the job's name
-- Reply
--   nil.

local keys = require('keys')
local listing = require('listing')
local records = require('records')
local script = require('script')
local webhooks = require('webhooks')

local name = script.args.name

return script.run(function()
  script.allow_writes_when_full()
  local record = records.load(name)
  if not record or records.is_open(record) then return end
  redis.call('UNLINK', keys.record .. name, keys.rows .. name)
  listing.remove(name, record.submitted)
  webhooks.remove(name)
end)
