-- Accepting jobs: the limits, the record and the task, all in one step.
--
-- The jobs are one tenant's, and come as columns: `args.names`, `args.queues`, `args.weights`, and
-- in ARGV the end of each record, from `"digest"` on. `args.batches` says more of each batch.
-- On a Cluster, `args.refusals` names the limit that the hub found in the way of each, if any.

local TASK_WEIGHT = 256 -- store/submissions.py weighs a plain job at 1.
local RECORD_BYTES = 300 -- What Redis needs for a job beside its text.
local QUEUED = '{"state":"queued","attempts":0,'
local ACCEPTED = '"v":' .. VERSION .. ',"submitted":' .. now .. ','

-- Takes a job's share of each limit and of memory, or names the one in its way.
local function take(left, queue, boards, bytes)
  local refusal = limit_passed(left, queue, boards)
  if refusal then return refusal end
  if not take_memory(RECORD_BYTES + bytes, ADMITTED[queue]) then
    return bytes > most_memory * ADMITTED[queue] and 'size' or 'memory'
  end
  take_boards(left, queue, boards)
end

-- Jobs join the last task of their line while that has never run. So they share a task whenever
-- workers are busy, whoever submitted them, and wait for nothing when workers are idle.
local function add_singles(line, places)
  local weights, last = args.weights, call('LINDEX', key('line', line), -1)
  local task, at = last and load_task(last), 1
  while places[at] do
    if not (task and task.weight and task.weight + weights[places[at]] <= TASK_WEIGHT) then
      task = new_task(line)
      task.weight = 0
      enqueue(task, 'tail')
    end
    local start, names, words = head(task, 'queued') .. ACCEPTED, {}, {}
    repeat
      local place, n = places[at], #names + 1
      names[n], task.weight, at = args.names[place], task.weight + weights[place], at + 1
      words[2 * n - 1], words[2 * n] = RECORDS .. names[n], start .. ARGV[place + 1]
    until not places[at] or task.weight + weights[places[at]] > TASK_WEIGHT
    call('MSET', unpack(words))
    assign_jobs(task, names, 1, #names)
    save_task(task)
  end
end

local function add_batch(name, batch, record)
  call('RENAME', key('upload', batch.upload), key('chunks', name))
  call('PERSIST', key('chunks', name))
  call('SET', RECORDS .. name, QUEUED .. ACCEPTED .. record)
  local line, start, task = batch_line(name, now), 0, nil
  for _, boards in ipairs(batch.chunks) do
    task = new_task(line)
    task.chunk, task.start, task.stop, task.whole = start, start, start + boards, true
    save_task(task)
    enqueue(task, 'tail')
    start = task.stop
  end
  count_boards(task, batch.boards)
end

-- A batch's boards are too long to pass through a script. They are uploaded once it is known that
-- they are wanted, and then the batch is submitted again.
local function admit_batch(name, batch, record, left)
  local is_here = call('HLEN', key('upload', batch.upload)) == #batch.chunks
  local refusal = take(left, BULK, batch.boards, #record + (is_here and 0 or batch.bytes))
  if refusal or not is_here then return refusal or 'upload' end
  add_batch(name, batch, record)
  return 'new'
end

-- Returns the stored record if it is that of the same job, or else 'conflict'.
local function compare(stored, record)
  local known = decode(stored, is_sound_record)
  return known and known.digest == cjson.decode('{' .. record).digest and stored or 'conflict'
end

-- Returns for each job 'new', 'upload', what `compare` says, or the limit in its way.
local function admit()
  local left, stored = open_limits(), read_records(args.names)
  local answers, added, recent, singles, new = {}, {}, {}, {[CHECKS] = {}, [BULK] = {}}, 0
  for place, name in ipairs(args.names) do
    local record, queue, batch = ARGV[place + 1], args.queues[place], args.batches[place]
    local known = stored[place] or added[name] and QUEUED .. ACCEPTED .. added[name]
    local answer
    if known then
      answer = compare(known, record)
    elseif args.refusals and args.refusals[place] then
      answer = args.refusals[place]
    elseif batch then
      answer = admit_batch(name, batch, record, left)
      if answer == 'new' then list_for_good(name, FIRST_POSITION + place - 1) end
    else
      answer = take(left, queue, 1, #record) or 'new'
      if answer == 'new' then
        table.insert(singles[queue], place)
        recent[#recent + 1] = name
      end
    end
    if answer == 'new' then added[name], new = record, new + 1 end
    answers[place] = answer
  end
  for queue, places in pairs(singles) do
    if places[1] then add_singles(jobs_line(args.tenant, queue), places) end
  end
  for place, batch in ipairs(args.batches) do
    if batch and answers[place] ~= 'upload' then call('UNLINK', key('upload', batch.upload)) end
  end
  if recent[1] then list_recent(args.tenant, recent) end
  count_for(args.tenant, 'submitted', new)
  return answers
end
