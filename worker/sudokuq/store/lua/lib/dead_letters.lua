-- Dead letters: excerpts of messages and records that could not be read, kept for an operator.
-- `sudokuq status` shows them as `set_aside`.

local keys = require('keys')
local script = require('script')
local totals = require('totals')

local MAX_KEPT, EXCERPT_BYTES = 100, 2000

local dead_letters = {}

function dead_letters.add(reason, text)
  local entry = script.now .. '\n' .. reason .. '\n' .. string.sub(text, 1, EXCERPT_BYTES)
  redis.call('LPUSH', keys.dead_letters, entry)
  redis.call('LTRIM', keys.dead_letters, 0, MAX_KEPT - 1)
  totals.add('set_aside', 1)
end

return dead_letters
