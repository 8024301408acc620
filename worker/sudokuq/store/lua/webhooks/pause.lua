-- Have all senders leave a tenant's receiver alone, unless a longer pause is in force.
--
-- Arguments
--   tenant  the tenant
--   value   a fingerprint of its webhook, a space, and the cause of the pause
--   length  how many milliseconds the pause lasts, or false if it has no end
-- Reply
--   nil.

local keys = require('keys')
local script = require('script')

local args = script.args

return script.run(function()
  script.allow_writes_when_full()
  local key = keys.webhooks_paused .. args.tenant
  local time_left = redis.call('PTTL', key) -- This is -1 for a pause with no end.
  if not args.length then
    redis.call('SET', key, args.value)
  elseif time_left ~= -1 and time_left < args.length then
    redis.call('SET', key, args.value, 'PX', args.length)
  end
end)
