-- Replacing a task with new tasks that hold its unfinished work.
--
-- Jobs and rows move to a new task ID, so the old task's worker cannot finish them too. Only a
-- reply, and jobs stored by a newer release of sudokuq, keep their task. The new tasks are returned
-- last first: pushing each onto the head of the subqueue then leaves them in order.

local keys = require('keys')
local subqueues = require('subqueues')
local task_jobs = require('task_jobs')
local tasks = require('tasks')

local MAX_PARTS = 16

local splitting = {}

-- Returns into how many tasks to split the work that is `left` after a worker has `done` some. Each
-- should take about as long as that did, or the last of a backlog would keep few workers busy.
function splitting.parts_for(left, done)
  return math.min(math.max(math.ceil(left / math.max(done, 1)), 2), MAX_PARTS)
end

-- Makes up to `max_parts` new tasks that share `size` jobs or rows evenly, and calls
-- `fill(part, start, stop)` for each with its share, counted from 0.
local function make_parts(task, size, max_parts, fill)
  local parts, number = {}, math.min(max_parts, size)
  for i = number, 1, -1 do
    local part = tasks.new(task.subqueue)
    part.submitted, part.attempts, part.chunk = task.submitted, task.attempts, task.chunk
    fill(part, math.floor(size * (i - 1) / number), math.floor(size * i / number))
    table.insert(parts, part)
  end
  return parts
end

-- Moves `jobs`, as `task_jobs.load` returns them, out of their task into up to `max_parts` new
-- ones, and returns those. The task is deleted, unless it has jobs from a newer release
-- (`jobs.newer`): their records name it, and must not be rewritten.
function splitting.split_jobs(task, max_parts, jobs)
  local list = keys.task_jobs .. task.id
  tasks.count_boards(task, #jobs.newer - redis.call('LLEN', list))
  redis.call('DEL', list)
  if #jobs.newer > 0 then
    redis.call('RPUSH', list, unpack(jobs.newer))
    tasks.save(task)
    tasks.leave_for_newer_worker(task)
  else
    tasks.delete(task)
  end
  return make_parts(task, #jobs.names, max_parts, function(part, start, stop)
    redis.call('RPUSH', keys.task_jobs .. part.id, unpack(jobs.names, start + 1, stop))
    tasks.count_boards(part, stop - start)
    task_jobs.save(part, jobs, start + 1, stop, 'queued')
  end)
end

-- Replaces a task with up to `max_parts` new ones, and returns those. They are not yet saved.
-- A reply cannot be split, and is returned as it is.
function splitting.split(task, max_parts)
  if task.kind == 'jobs' then return splitting.split_jobs(task, max_parts, task_jobs.load(task)) end
  if task.kind == 'reply' then return {task} end
  tasks.delete(task)
  return make_parts(task, task.stop - task.start, max_parts, function(part, start, stop)
    part.start, part.stop = task.start + start, task.start + stop
  end)
end

-- Saves the tasks and queues them. `where` is 'tail', 'head' or 'next', as in `subqueues.push`.
function splitting.requeue(parts, where)
  for _, part in ipairs(parts) do
    tasks.save(part)
    redis.call('ZREM', keys.timers, part.id)
    subqueues.push(part, where)
  end
end

return splitting
