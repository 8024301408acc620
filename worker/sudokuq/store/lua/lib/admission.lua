-- Accepting jobs: checking the limits, and writing each job's record and task, all in one step.
-- The header of accept.lua lists the arguments that this reads, and the replies that it gives.

local holdings = require('holdings')
local keys = require('keys')
local limits = require('limits')
local listing = require('listing')
local memory = require('memory')
local records = require('records')
local script = require('script')
local stored = require('stored')
local tasks = require('tasks')
local totals = require('totals')
-- On a Cluster, loading this module makes the script return its backlog for the coordinator.
if keys.is_cluster_partition then require('reports') end

-- A job's weight is how much of a task it takes up. An ordinary rule check weighs 1.
local MAX_TASK_WEIGHT = 256
-- The producer sends only the end of a record's JSON, `record_end`. These two pieces go before it.
local QUEUED = '{"state":"queued","attempts":0,'
local SUBMITTED = '"v":' .. stored.VERSION .. ',"submitted":' .. script.now .. ','

local args = script.args
local admission = {handed = false} -- The name and task of a job that was handed off.

-- Read the counters that most calls need in one command, instead of one by one.
local own = totals.of_tenant(args.tenant, '')
totals.prefetch({
  'boards:sudokuq', 'boards:sudokuq.bulk', 'waiting:sudokuq', 'submitted', 'tasks', 'pace:both',
  own .. 'boards:sudokuq', own .. 'boards:sudokuq.bulk', own .. 'submitted', own .. 'recent',
  own .. 'bytes:held', own .. 'open_bytes', own .. 'clock:both',
})

local memory_limit = holdings.limit(args.tenant) * (1 - holdings.KEPT_FOR_RESULTS)
local held = holdings.of(args.tenant) -- This grows as jobs are admitted.
local ended = holdings.expiring(args.tenant)
local promised = memory_limit < math.huge and holdings.promised(args.tenant) or 0

-- Returns whether Redis has memory for `bytes` more, for a job that counts for `size` bytes.
local function has_memory(queue, bytes, size)
  local spare = memory.spare_for_jobs(held + size - bytes, ended, bytes)
  if queue == keys.CHECKS then return memory.fits(bytes, memory.NEW_CHECKS, spare) end
  -- New bulk work must not take what is promised to batches for their rows (result_memory.lua).
  return memory.fits(bytes, memory.NEW_BULK_JOBS, spare)
    and memory.fits(bytes + totals.get('bytes:promised'), memory.BATCH_ROWS, spare)
end

-- Reserves a job's share of the limits and of memory. Returns nil, or the cause of its refusal.
-- The job counts for `size` bytes, of which Redis has `uploaded` already.
local function reserve(capacity, queue, boards, size, uploaded)
  local exceeded = limits.exceeded_by(capacity, queue, boards)
  if exceeded then return exceeded end
  if size > memory_limit then return 'tenant_size' end
  if held + promised + size > memory_limit then return 'tenant_memory' end
  if not has_memory(queue, size - uploaded, size) then
    return size > memory.bytes_in(memory.NEW_BULK_JOBS) and 'size' or 'memory'
  end
  memory.reserve(size - uploaded)
  limits.use(capacity, queue, boards)
  held = held + size
end

-- Most single jobs join a task that exists, so the code for queueing one is loaded only here.
local function queue_new_task(task)
  require('subqueues').push(task, 'tail')
end

-- Records a lone rule check and hands it to a parked process. Returns false if there is none.
local function hand_off(subqueue, index)
  if args.stream or args.queues[index] ~= keys.CHECKS then return false end
  local handoff = require('handoff')
  local token, pool = handoff.take_process()
  if not token then return false end
  local task, name = tasks.new(subqueue), args.names[index]
  local text = records.header(task, 'queued') .. SUBMITTED .. ARGV[index + 1]
  redis.call('SET', keys.record .. name, text)
  redis.call('RPUSH', keys.task_jobs .. task.id, name)
  tasks.count_boards(task, 1)
  handoff.give(task, token, pool, name, text)
  admission.handed = {name, task.id}
  return true
end

-- Records the single jobs at `indexes`, and puts them into tasks.
--
-- They join the last task of their subqueue while it has room. So jobs share tasks whenever workers
-- are busy, even jobs from different calls, and they wait for nothing when workers are idle.
local function add_single_jobs(subqueue, indexes)
  if #indexes == 1 and hand_off(subqueue, indexes[1]) then return end
  local last_id = redis.call('LINDEX', keys.subqueue .. subqueue, -1)
  local task, added, weights = last_id and tasks.load(last_id), 0, args.weights
  while added < #indexes do
    -- A task that has ever been claimed has no weight, and no job may join it.
    local free_weight = task and task.weight and MAX_TASK_WEIGHT - task.weight or 0
    if weights[indexes[added + 1]] > free_weight then
      task = tasks.new(subqueue)
      task.weight, task.stream = 0, args.stream
      queue_new_task(task)
    end
    local record_start, names, keys_and_texts = records.header(task, 'queued') .. SUBMITTED, {}, {}
    repeat
      added = added + 1
      local index, count = indexes[added], #names + 1
      names[count] = args.names[index]
      keys_and_texts[2 * count - 1] = keys.record .. names[count]
      keys_and_texts[2 * count] = record_start .. ARGV[index + 1]
      task.weight = task.weight + weights[index]
    until added == #indexes or task.weight + weights[indexes[added + 1]] > MAX_TASK_WEIGHT
    redis.call('MSET', unpack(keys_and_texts))
    redis.call('RPUSH', keys.task_jobs .. task.id, unpack(names))
    tasks.count_boards(task, #names)
    tasks.save(task)
  end
end

-- Records a batch whose boards have been uploaded, with a task for each of its chunks.
local function add_batch(name, batch, record_end, size)
  -- If Redis has evicted the record of an earlier batch with this ID, its rows may be left.
  redis.call('UNLINK', keys.rows .. name)
  redis.call('RENAME', keys.upload .. batch.upload, keys.chunks .. name)
  redis.call('PERSIST', keys.chunks .. name)
  local board_bytes = '"board_bytes":' .. script.digits(size) .. ','
  redis.call('SET', keys.record .. name, QUEUED .. SUBMITTED .. board_bytes .. record_end)
  holdings.add_open(args.tenant, size)
  local subqueue, start = tasks.batch_subqueue(name, script.now, batch.priority), 0
  for _, boards in ipairs(batch.chunks) do
    local task = tasks.new(subqueue)
    task.chunk, task.start, task.stop, task.whole = start, start, start + boards, true
    tasks.save(task)
    queue_new_task(task)
    start = task.stop
  end
  tasks.count_boards(tasks.from_id(subqueue), batch.boards)
end

-- A batch's boards are too large to pass through a script. So a batch that fits is first answered
-- with 'upload', and its producer submits it again after uploading the boards.
local function admit_batch(name, batch, record_end, capacity)
  local is_uploaded = redis.call('HLEN', keys.upload .. batch.upload) == #batch.chunks
  local overhead = holdings.RECORD_BYTES + holdings.TASK_BYTES * #batch.chunks
  local size = overhead + #record_end + batch.bytes
  local refusal = reserve(capacity, keys.BULK, batch.boards, size, is_uploaded and batch.bytes or 0)
  if refusal then return refusal end
  if not is_uploaded then return 'upload' end
  add_batch(name, batch, record_end, size)
  return 'new'
end

-- Returns the text of the existing record if it is that of the same job, or else 'conflict'.
-- A record's `digest` is a hash of its job.
local function compare(existing_text, record_end)
  local existing = stored.decode(existing_text, records.is_valid)
  local is_same_job = existing and existing.digest == cjson.decode('{' .. record_end).digest
  return is_same_job and existing_text or 'conflict'
end

-- Drops any webhook that is still pending for an expired job whose ID has just been used again.
local function drop_earlier_webhooks(accepted)
  if redis.call('EXISTS', keys.webhooks .. args.tenant) == 0 then return end
  for name in pairs(accepted) do require('webhooks').remove(name, 'expired') end
end

-- Accepts or refuses each job in the script's arguments, and returns a reply for each.
function admission.admit()
  local capacity, stored_texts = limits.capacity(), records.read_texts(args.names)
  local replies, accepted, accepted_count, single_bytes = {}, {}, 0, 0
  local single_names, single_indexes = {}, {} -- The indexes are listed by subqueue.

  for index, name in ipairs(args.names) do
    local record_end, queue, batch = ARGV[index + 1], args.queues[index], args.batches[index]
    -- An ID may also have been taken by an earlier job of this same call.
    local existing = stored_texts[index] or accepted[name] and QUEUED .. SUBMITTED .. accepted[name]
    local reply
    if existing then
      reply = compare(existing, record_end)
    elseif args.refusals and args.refusals[index] then
      reply = args.refusals[index]
    elseif batch then
      batch.priority = args.priorities and args.priorities[index]
      reply = admit_batch(name, batch, record_end, capacity)
      if reply == 'new' then listing.add(name, script.now_in_microseconds + index - 1) end
    else
      local size = holdings.OPEN_JOB_BYTES + args.sizes[index]
      reply = reserve(capacity, queue, 1, size, 0) or 'new'
      if reply == 'new' then
        single_bytes = single_bytes + size
        local priority = args.priorities and args.priorities[index]
        local subqueue = tasks.jobs_subqueue(args.tenant, queue, priority)
        single_indexes[subqueue] = single_indexes[subqueue] or {}
        table.insert(single_indexes[subqueue], index)
        single_names[#single_names + 1] = name
      end
    end
    if reply == 'new' then accepted[name], accepted_count = record_end, accepted_count + 1 end
    replies[index] = reply
  end

  -- This comes first, since a full Redis refuses only a script whose first write needs memory.
  if #single_names > 0 then listing.add_recent(args.tenant, single_names) end
  for subqueue, indexes in pairs(single_indexes) do add_single_jobs(subqueue, indexes) end
  for index, batch in ipairs(args.batches) do
    if batch and replies[index] ~= 'upload' then
      redis.call('UNLINK', keys.upload .. batch.upload)
    end
  end
  drop_earlier_webhooks(accepted)
  holdings.add_open(args.tenant, single_bytes)
  totals.add_for_tenant(args.tenant, 'submitted', accepted_count)
  return replies
end

return admission
