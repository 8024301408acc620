-- Loading the record of a job that is expected to be open, and failing the job if it is corrupt.
-- A job's `name` is its ID, with its tenant in front unless that is the default one.

local dead_letters = require('dead_letters')
local outcomes = require('outcomes')
local records = require('records')
local subqueues = require('subqueues')

local open_records = {}

-- Fails a job whose record, or task, is corrupt, and keeps an excerpt of `text` for an operator.
-- Returns the text of its ended record.
function open_records.fail_as_corrupt(name, text)
  dead_letters.add('the record of job ' .. name .. ' is corrupt', text)
  return outcomes.end_job_without_record(name, 'failed', {
    digest = '', -- The hash of the job is lost, so no resubmission can match this record.
    error = {code = 'corrupt_record', message = 'the record of this job could not be read'},
    -- The job's webhook is still sent, if it seems to have asked for one.
    notify = string.find(text, '"notify":true', 1, true) and true,
  })
end

-- Returns the record if the job is open. Otherwise returns nil and the problem: 'ended',
-- 'missing', 'corrupt' or 'newer_release' (a later sudokuq wrote it). A corrupt job fails at once.
function open_records.load(name)
  local record, problem, text = records.load(name)
  if problem == 'corrupt' then open_records.fail_as_corrupt(name, text) end
  if record and not records.is_open(record) then return nil, 'ended' end
  return record, problem
end

-- Like `load`, for the batch that a task belongs to. If that batch is no longer open, or its ID has
-- been reused, all its tasks are deleted. They are kept if a newer release wrote the record.
function open_records.load_batch(task)
  local record, problem = open_records.load(task.batch)
  if record and record.submitted == task.submitted then return record end
  if problem == 'missing' then outcomes.clean_up_batch(task.batch) end
  if problem ~= 'newer_release' then subqueues.delete_batch(task.subqueue) end
  return nil, problem
end

return open_records
