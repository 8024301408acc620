-- Handing a lone rule check straight to a process that has just finished one.
--
-- Such a process parks: it lists itself here, and waits for a moment on a mailbox of its own. The
-- next check is leased to it as it is accepted, which saves the queue, Celery and the claim. This
-- happens only while no other check is waiting, so nobody is overtaken.
--
-- The end of such a job is signalled in a list. Its producer can block on that and read the record
-- in one round trip, where a subscription takes several.

local keys = require('keys')
local script = require('script')
local totals = require('totals')

local PARKED = keys.prefix .. 'parked' -- zset, "TOKEN POOL", scored by when each stops waiting
-- The process may have died as it waited. Its task then goes to the queue after this long.
local FIRST_LEASE_MS = 1000
local MAILBOX_MS, SIGNAL_MS = 60000, 1000 -- How long each is kept if nobody reads it.

local handoff = {}

local function own_entry()
  return script.args.token .. ' ' .. script.args.pool
end

-- Lists the calling process for `wait` milliseconds.
function handoff.park(wait)
  redis.call('ZADD', PARKED, script.now + wait, own_entry())
end

function handoff.unpark()
  redis.call('ZREM', PARKED, own_entry())
end

-- Takes the process that parked last off the list, and returns its token and pool, or nil.
function handoff.take_process()
  if not keys.is_single_redis or totals.get('waiting:' .. keys.CHECKS) > 0 then return nil end
  local entry, parked_until = unpack(redis.call('ZPOPMAX', PARKED))
  if not entry then return nil end
  if tonumber(parked_until) >= script.now then return string.match(entry, '(.*) (.*)') end
  redis.call('DEL', PARKED) -- All the others have stopped waiting too.
end

-- Leases a new task of one job to a parked process, and sends it what a claim would reply.
function handoff.give(task, token, pool, name, record_text)
  task.attempts, task.handed, task.signals = 1, true, true
  require('scheduler').note_served(task.tenant, pool)
  local task_text = require('leases').grant(task, token, pool, FIRST_LEASE_MS)
  redis.call('RPUSH', keys.mailbox .. token, task_text .. '\n' .. name .. '\n' .. record_text)
  redis.call('PEXPIRE', keys.mailbox .. token, MAILBOX_MS)
end

function handoff.signal_end(task)
  redis.call('RPUSH', keys.signal .. task.id, '')
  redis.call('PEXPIRE', keys.signal .. task.id, SIGNAL_MS)
end

return handoff
