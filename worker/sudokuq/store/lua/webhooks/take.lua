-- Lease some of a tenant's pending webhooks that are due. Each becomes due again when the lease
-- ends, unless its sender has run settle.lua by then.
--
-- Arguments
--   tenant  the tenant
--   limit   how many webhooks to take at most
--   lease   how many milliseconds the lease lasts
-- Reply
--   The time at which the lease ends, the names of the webhooks' jobs, and the text of each one's
--   record, or nil where it has expired.

local keys = require('keys')
local records = require('records')
local script = require('script')
local webhooks = require('webhooks')

local args = script.args

return script.run(function()
  script.allow_writes_when_full()
  local pending, lease_ends = keys.webhooks .. args.tenant, script.now + args.lease
  local names = redis.call('ZRANGEBYSCORE', pending, '-inf', script.now, 'LIMIT', 0, args.limit)
  for _, name in ipairs(names) do redis.call('ZADD', pending, lease_ends, name) end
  return {lease_ends, names, records.read_texts(names)}
end)
