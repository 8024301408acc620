-- Fair scheduling: which tenant, and which of its subqueues, is served next.
--
-- A tenant's virtual time is the worker time that it has used, and the tenant with the lowest goes
-- next. Within a tenant, single rule checks go first, and its other subqueues take turns
-- (rotation.lua).
--
-- A pool is the workers that serve both queues (named 'both'), or those that serve just one (named
-- after it). A tenant has a virtual time for each pool, so that heavy use of one pool does not set
-- it back in another. That time is the tenant's counter `clock:POOL` (totals.lua), and the
-- highest virtual time that has been served is the counter `pace:POOL`.
--
-- Where a function takes a `task`, it reads only its tenant, queue, subqueue, priority, pool,
-- `batch` (the batch's name, if any) and `submitted` (when it was accepted). Times are in
-- milliseconds.

local keys = require('keys')
local script = require('script')
local totals = require('totals')

local MAX_CREDIT_MS = 500 -- How far an idle tenant's virtual time may fall behind the others'.
-- The cap on the delay in `charge`, so that one slow task cannot hold its subqueue back for long.
local MAX_SUBQUEUE_DELAY_MS = 10000
-- A long task gives way to the rule checks of a tenant that has had up to this much more time.
local CHECKS_LEAD_MS = 2 * MAX_CREDIT_MS
-- Each solve holds memory, so a process with this many gives way to rule checks alone. One `high`
-- solve beside another of its tenant counts towards neither limit, so that it displaces nobody.
local MAX_SOLVES = 3
-- A long task and one of rule checks. With more, a tenant could fill all the slots of a process.
local MAX_HELD_OF_A_TENANT = 2

local BOTH_QUEUES = 'both'

local scheduler = {}

-- Returns the key of the tenants that have tasks waiting in this queue, for this pool.
local function tenants_key(pool, queue)
  return keys.tenants .. pool .. ':' .. queue
end

-- Returns the key of a sorted set of all tenants that have tasks waiting in this queue.
function scheduler.waiting_tenants_key(queue)
  return tenants_key(BOTH_QUEUES, queue)
end

-- Schedules the task's subqueue and its tenant, unless they are scheduled already.
function scheduler.add_subqueue(task)
  local owner = task.tenant .. '/' .. task.queue
  if not require('rotation').add(task) then return end
  for _, pool in ipairs({BOTH_QUEUES, task.queue}) do
    local virtual_time = totals.get(totals.of_tenant(task.tenant, 'clock:' .. pool))
    redis.call('ZADD', tenants_key(pool, task.queue), 'NX', virtual_time, task.tenant)
  end
  -- `batch_ages` plays no part in scheduling. overview.lua reads it to find the oldest batch.
  if task.batch then redis.call('ZADD', keys.batch_ages .. owner, task.submitted, task.subqueue) end
end

-- Stops scheduling the task's subqueue, which is empty. If its tenant has no other, stops
-- scheduling the tenant too, and returns true.
function scheduler.remove_subqueue(task)
  local owner = task.tenant .. '/' .. task.queue
  if task.batch then redis.call('ZREM', keys.batch_ages .. owner, task.subqueue) end
  if not require('rotation').remove(task) then return false end
  redis.call('ZREM', tenants_key(BOTH_QUEUES, task.queue), task.tenant)
  redis.call('ZREM', tenants_key(task.queue, task.queue), task.tenant)
  return true
end

-- On a single Redis, an empty queue has nobody in its schedule, which saves commands.
local function may_be_scheduled(queue)
  return not keys.is_single_redis or totals.get('waiting:' .. queue) > 0
end

local function advance_virtual_time(tenant, pool, time)
  totals.add(totals.of_tenant(tenant, 'clock:' .. pool), time)
  for _, queue in ipairs(keys.QUEUES) do
    if may_be_scheduled(queue) then
      redis.call('ZADD', tenants_key(pool, queue), 'XX', 'INCR', time, tenant)
    end
  end
end

-- Moves the pace up to a tenant that is served, or that tenant up to its most credit. Its virtual
-- `time` may be left out. A `lead` that it was allowed does not move the pace, or the others would
-- lose their claim to that time.
function scheduler.note_served(tenant, pool, time, lead)
  time = time or totals.get(totals.of_tenant(tenant, 'clock:' .. pool))
  local behind = totals.get('pace:' .. pool) - time
  totals.add('pace:' .. pool, math.max(-behind - (lead or 0), 0))
  if behind > MAX_CREDIT_MS then advance_virtual_time(tenant, pool, behind - MAX_CREDIT_MS) end
end

-- Returns the tenant with the lowest virtual time in this queue, and that time.
local function first_tenant(pool, queue)
  return unpack(redis.call('ZRANGE', tenants_key(pool, queue), 0, 0, 'WITHSCORES'))
end

-- Returns how many tasks in `busy_with` are the tenant's, how many of those are from the bulk
-- queue, and whether one of them is `high`.
function scheduler.held_of(tenant, busy_with)
  local count, solves, is_high = 0, 0, false
  for _, task in ipairs(busy_with or {}) do
    if task.tenant == tenant then
      count, is_high = count + 1, is_high or task.priority == 'high'
      if task.queue == keys.BULK then solves = solves + 1 end
    end
  end
  return count, solves, is_high
end

-- Returns 1 if some tenant has two solves in `busy_with`, and otherwise 0.
local function extra_solves(busy_with)
  for _, task in ipairs(busy_with) do
    if select(2, scheduler.held_of(task.tenant, busy_with)) > 1 then return 1 end
  end
  return 0
end

-- Returns whether a worker that holds the tasks `busy_with` may take one of this tenant's too.
local function may_give_way_to(tenant, queue, busy_with)
  local held, solves, holds_high = scheduler.held_of(tenant, busy_with)
  if queue == keys.CHECKS then return held - math.max(solves - 1, 0) < MAX_HELD_OF_A_TENANT end
  if held == 0 then return #busy_with - extra_solves(busy_with) < MAX_SOLVES end
  if held >= MAX_HELD_OF_A_TENANT or holds_high or extra_solves(busy_with) > 0 then return false end
  return totals.get(totals.of_tenant(tenant, 'high:' .. queue)) > 0
end

-- Like `first_tenant`, but only among those to whom a busy worker may give way.
local function first_tenant_to_give_way_to(pool, queue, busy_with)
  -- A free worker would have taken the task's message at once.
  if redis.call('EXISTS', keys.messages .. queue) == 0 then return nil end
  local highest = totals.get(totals.of_tenant(busy_with[#busy_with].tenant, 'clock:' .. pool))
  if queue == keys.CHECKS then highest = highest + CHECKS_LEAD_MS end

  local found = redis.call('ZRANGEBYSCORE', tenants_key(pool, queue), '-inf',
    script.digits(highest), 'WITHSCORES', 'LIMIT', 0, #busy_with + 1)
  for i = 1, #found, 2 do
    if may_give_way_to(found[i], queue, busy_with) then return found[i], found[i + 1] end
  end
end

-- Returns the tenant with the lowest virtual time, and the first queue in which it has tasks for
-- this pool, or nil if no task is waiting. Rule checks win because keys.QUEUES lists them first.
--
-- A worker that holds long tasks lists them in `busy_with`, with the one that gives way last. It is
-- given only the work of a tenant that has had no more time than that one's or, for rule checks,
-- little more.
function scheduler.next_tenant(pool, busy_with)
  local tenant, queue, lowest = nil, nil, math.huge
  local first_in = busy_with and first_tenant_to_give_way_to or first_tenant
  for _, candidate_queue in ipairs(keys.QUEUES) do
    local candidate, time = first_in(pool, candidate_queue, busy_with)
    if candidate and tonumber(time) < lowest then
      tenant, queue, lowest = candidate, candidate_queue, tonumber(time)
    end
  end
  local lead = busy_with and queue == keys.CHECKS and CHECKS_LEAD_MS
  if tenant then scheduler.note_served(tenant, pool, lowest, lead) end
  return tenant, queue
end

-- Charges worker time to the task's tenant and subqueue. The subqueue is next due when each of the
-- tenant's subqueues could have had as much time, so one with quick tasks is served more often.
function scheduler.charge(task, time)
  advance_virtual_time(task.tenant, task.pool, time)
  if may_be_scheduled(task.queue) then
    require('rotation').delay(task, time, MAX_SUBQUEUE_DELAY_MS)
  end
end

-- Charges a task's tenant for the time since it was claimed or last charged, up to `max_time` ms.
function scheduler.charge_lease(task, max_time)
  local time = math.min(math.max(script.now - (task.charged or task.claimed), 0) + 1, max_time)
  scheduler.charge(task, time)
  totals.add(totals.of_tenant(task.tenant, 'ms_worked'), time)
  if keys.is_cluster_partition then require('reports').note_charge(task, time) end
end

-- Keeps a clock that was set back from delaying any subqueue for longer than `charge` can.
function scheduler.limit_delays()
  for _, queue in ipairs(keys.QUEUES) do
    for _, tenant in ipairs(redis.call('ZRANGE', tenants_key(BOTH_QUEUES, queue), 0, -1)) do
      require('rotation').limit_delays(tenant, queue, MAX_SUBQUEUE_DELAY_MS)
    end
  end
end

return scheduler
