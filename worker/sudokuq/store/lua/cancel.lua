-- Cancel a job, unless it has ended.
--
-- Arguments
--   name  the job's name
--   ttl   how many milliseconds an ended job is kept
-- Reply
--   The text of the job's record, or nil if there is no such job.

local keys = require('keys')
local open_records = require('open_records')
local outcomes = require('outcomes')
local records = require('records')
local script = require('script')
local subqueues = require('subqueues')
local tasks = require('tasks')

local name = script.args.name

-- Takes a single job out of its task, and deletes a waiting task that has no job left.
local function remove_from_task(task)
  local jobs = keys.task_jobs .. task.id
  tasks.count_boards(task, -redis.call('LREM', jobs, 1, name))
  if redis.call('EXISTS', jobs) == 0 then subqueues.delete_if_waiting(task) end
end

return script.run(function()
  script.allow_writes_when_full()
  local record, problem, text = records.load(name)
  if problem == 'corrupt' then return open_records.fail_as_corrupt(name, text) end
  if not (record and records.is_open(record)) then return text end

  if type(record.task) == 'string' then remove_from_task(tasks.from_id(record.task)) end
  return outcomes.end_job(name, record, 'cancelled')
end)
