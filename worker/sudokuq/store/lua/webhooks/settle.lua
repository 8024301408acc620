-- Record the outcome of a leased webhook.
--
-- After a failure, the backoff is half the time since the job ended. So the tries grow further
-- apart, and no count of them has to be stored.
--
-- Arguments
--   name        the name of the webhook's job
--   lease_ends  as take.lua returned it; if the webhook has been leased again, nothing changes
--   outcome     'delivered', 'failed', or 'expired' if the job's result is no longer kept
--   cause       why it was not delivered, or ''
--   finished    when the job ended, in Unix milliseconds
-- Reply
--   nil.

local keys = require('keys')
local script = require('script')
local totals = require('totals')
local webhooks = require('webhooks')

local MIN_BACKOFF_MS = 1000

local args = script.args

return script.run(function()
  script.allow_writes_when_full()
  local tenant = keys.tenant_of(args.name)
  local pending = keys.webhooks .. tenant
  if tonumber(redis.call('ZSCORE', pending, args.name)) ~= args.lease_ends then return end

  if args.outcome ~= 'expired' then redis.call('HSET', webhooks.tenants, tenant, args.cause) end
  if args.outcome ~= 'failed' then return webhooks.remove(args.name, args.outcome) end
  local half_its_age = math.floor((script.now - args.finished) / 2)
  local backoff = math.min(math.max(half_its_age, MIN_BACKOFF_MS), webhooks.MAX_BACKOFF_MS)
  redis.call('ZADD', pending, script.now + backoff, args.name)
  totals.add(totals.of_tenant(tenant, 'webhooks:failed'), 1)
end)
