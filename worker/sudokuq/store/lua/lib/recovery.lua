-- What becomes of a task that was claimed and not finished.

local PIECES = 16 -- Corners one bad board among thousands in a few rounds.
local FIRST_REST, MOST_DOUBLINGS = 250, 7
local NEWER_REST = 2000 -- What a newer release wrote waits this long between offers to a worker.

local function piece_of(task)
  local piece = new_task(task.line)
  piece.submitted, piece.attempts, piece.chunk = task.submitted, task.attempts, task.chunk
  return piece
end

-- Calls `fill(piece, from, to)` for up to `most` new tasks that share `size` things evenly.
-- The last comes first, so that putting each at the head of the line leaves them in order.
local function share_out(task, size, most, fill)
  local pieces, number = {}, math.min(most, size)
  for i = number, 1, -1 do
    pieces[#pieces + 1] = piece_of(task)
    fill(pieces[#pieces], math.floor(size * (i - 1) / number), math.floor(size * i / number))
  end
  return pieces
end

-- Moves `jobs` out of their task into new ones, and returns those. The task lives on only for the
-- sake of `newer` jobs, whose records name it and must not be touched.
local function divide_jobs(task, most, jobs)
  local list, newer = key('task-jobs', task.id), jobs.newer
  count_boards(task, #newer - call('LLEN', list))
  call('DEL', list)
  if #newer > 0 then
    call('RPUSH', list, unpack(newer))
    save_task(task)
    set_timer(task, NEWER_REST)
  else
    drop_task(task)
  end
  return share_out(task, #jobs.names, most, function(piece, from, to)
    assign_jobs(piece, jobs.names, from + 1, to)
    save_jobs(piece, jobs, from + 1, to, 'queued')
  end)
end

-- Replaces a task with up to `most` new ones, not yet saved, that hold what is left of it.
local function divide(task, most)
  if task.kind == 'jobs' then return divide_jobs(task, most, open_jobs(task)) end
  if task.kind == 'reply' then return {task} end
  drop_task(task)
  return share_out(task, task.stop - task.start, most, function(piece, from, to)
    piece.start, piece.stop = task.start + from, task.start + to
  end)
end

local function put_back(pieces, where)
  for _, piece in ipairs(pieces) do
    save_task(piece)
    call('ZREM', key('timers'), piece.id)
    enqueue(piece, where)
  end
end

-- Like `divide(task, 1)`, but the new task remembers how the old one fared. Nil if nothing is left.
local function renew(task)
  local again = divide(task, 1)[1]
  if again then
    again.failures, again.reason, again.repeats = task.failures, task.reason, task.repeats
    again.whole = task.whole
  end
  return again
end

local function is_shared(task)
  if task.kind == 'rows' then return task.stop - task.start > 1 end
  return call('LLEN', key('task-jobs', task.id)) > 1
end

-- Tries a running task again. `reason` is nil when Redis was at fault, which counts against nobody.
-- Otherwise a shared task is split, and only work that failed alone uses up an attempt.
local function retry(task, reason, has_rested)
  release(task)
  count('redeliveries', 1)
  local name = task.batch or task.job
  local names = name and {name} or call('LRANGE', key('task-jobs', task.id), 0, -1)
  log_failure('a task will be tried again: ' .. (reason or 'Redis was away'), task.tenant, names)
  if reason and is_shared(task) then return put_back(divide(task, PIECES), 'front') end

  local again = renew(task)
  if not again then return end
  if reason then again.failures, again.reason = again.failures + 1, reason end
  again.repeats = again.repeats + 1
  if has_rested then return put_back({again}, 'front') end
  save_task(again)
  set_timer(again, FIRST_REST * 2 ^ math.min(again.repeats - 1, MOST_DOUBLINGS))
end

-- Sets a task to one side until there is room for results that add `growth` bytes.
local function stall(task, growth)
  if is_shared(task) and outgrows_reserve(task, growth) then
    return put_back(divide(task, 2), 'head') -- No further: tasks take memory too.
  end
  local again = renew(task)
  if not again then return end
  again.growth = room_to_try_again(growth)
  save_task(again)
  call('ZREM', key('timers'), again.id)
  call('ZADD', key('stalled'), now, again.id)
end

-- Returns the task, unless it cannot be read. A newer release's then rests. A corrupt one's single
-- jobs get a new task; which rows of a batch it held is unknown, so the batch fails.
local function readable_task(id)
  local task, why, text = load_task(id)
  if not why then return task end
  if why == 'newer' then
    set_timer(task, NEWER_REST)
    return nil
  end
  local reason = 'task ' .. id .. ' is corrupt'
  if text then set_aside(reason, text) end
  if task.batch then
    local record = open_batch(task)
    if record then
      end_corrupt_job(task.batch, reason)
      if record.notify then owe_webhook(task.batch) end
      clear_line(task.line)
    end
  else
    put_back(divide(task, 1), 'head')
  end
end
