-- Migrate some open work from format 1, an earlier release's way of storing it. Sweeps run this.
--
-- Format 1 has the same records and chunks as today's format, but keeps open work in "parcels" in
-- place of tasks. Each parcel becomes one task of the default tenant. These are its keys:
--
--   parcel:P       string  a parcel, as JSON; for a batch, P is TIME-NUMBER/ID
--   parcel-jobs:P  list    the IDs of the parcel's single jobs
--   parcels:ID     set     a batch's parcels
--   waiting:QUEUE  zset    the parcels that wait in a queue, in order
--   due            zset    the parcels that are leased or backing off
--
-- Arguments
--   ttl  how many milliseconds an ended job is kept
-- Reply
--   1 if there may be more to migrate, or else 0.

local dead_letters = require('dead_letters')
local keys = require('keys')
local listing = require('listing')
local open_records = require('open_records')
local script = require('script')
local stored = require('stored')
local subqueues = require('subqueues')
local tasks = require('tasks')
local totals = require('totals')

local MAX_PARCELS = 64 -- From each sorted set, in one call.
local FIELDS_KEPT = {
  'submitted', 'failures', 'reason', 'repeats', 'chunk', 'start', 'stop', 'job', 'caller', 'record',
}
-- Stands in for a corrupt parcel of single jobs, whose IDs are still in their own list.
local STAND_IN = {queue = keys.BULK, boards = 0, room = 0, failures = 0, repeats = 0}

local function is_valid(parcel)
  if parcel.queue ~= keys.CHECKS and parcel.queue ~= keys.BULK then return false end
  if not stored.are_numbers(parcel, {'submitted', 'boards', 'room', 'failures', 'repeats'}) then
    return false
  end
  return parcel.kind == 'jobs' or parcel.kind == 'reply'
    or type(parcel.batch) == 'string' and stored.are_numbers(parcel, {'chunk', 'start', 'stop'})
end

local function queue_as_task(id, parcel)
  local subqueue = tasks.jobs_subqueue(keys.DEFAULT_TENANT, parcel.queue)
  if parcel.batch then subqueue = tasks.batch_subqueue(parcel.batch, parcel.submitted) end
  local task = tasks.new(subqueue)
  for _, field in ipairs(FIELDS_KEPT) do task[field] = parcel[field] or task[field] end
  if parcel.kind == 'reply' then task.kind = 'reply' end
  if task.batch then listing.add(task.batch, task.submitted * 1000) end

  local old_jobs, jobs = keys.prefix .. 'parcel-jobs:' .. id, keys.task_jobs .. task.id
  if redis.call('EXISTS', old_jobs) == 1 then redis.call('RENAME', old_jobs, jobs) end

  -- Take the parcel out of format 1's counters (`room` is reserved memory), and count the task.
  totals.add('room', -parcel.room)
  totals.add('boards:' .. task.queue, -parcel.boards)
  tasks.count_boards(task, task.batch and parcel.boards or redis.call('LLEN', jobs))
  tasks.save(task)
  subqueues.push(task, 'tail')
end

local function migrate(id)
  local key, batch = keys.prefix .. 'parcel:' .. id, string.match(id, '/(.+)')
  local text = stored.get(key)
  redis.call('DEL', key)
  if batch then redis.call('SREM', keys.prefix .. 'parcels:' .. batch, id) end
  local parcel = stored.decode(text, is_valid)
  if parcel then return queue_as_task(id, parcel) end

  local reason = 'parcel ' .. id .. ' is corrupt'
  dead_letters.add(reason, text or '')
  if not batch then return queue_as_task(id, STAND_IN) end
  -- Which rows of its batch the parcel held is unknown, so the batch fails.
  if open_records.load(batch) then open_records.fail_as_corrupt(batch, reason) end
end

return script.run(function()
  script.allow_writes_when_full()
  local has_more = false
  for _, name in ipairs({'due', 'waiting:' .. keys.CHECKS, 'waiting:' .. keys.BULK}) do
    local ids = redis.call('ZRANGE', keys.prefix .. name, 0, MAX_PARCELS - 1)
    for _, id in ipairs(ids) do
      redis.call('ZREM', keys.prefix .. name, id)
      migrate(id)
    end
    has_more = has_more or #ids == MAX_PARCELS
  end
  return has_more and 1 or 0
end)
