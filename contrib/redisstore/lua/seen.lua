-- The seen set of one job. ARGV[1] names the operation.
local format, marks, claim = KEYS[1], KEYS[2], KEYS[3]
local stored_format = redis.call('GET', format)
if is_newer(stored_format) then return NEWER end

local now = now_ms()
local operations = {}

local function is_marked(fingerprint)
  local expiry = redis.call('ZSCORE', marks, fingerprint)
  return expiry == 'inf' or expiry and tonumber(expiry) > now
end

local function record_format()
  if not stored_format then redis.call('SET', format, FORMAT) end
end

function operations.claim(fingerprint, owner, lease)
  local GRANTED, BUSY, DONE = 1, 2, 3 -- as dedupe.Verdict
  if is_marked(fingerprint) then return DONE end
  local holder = redis.call('GET', claim)
  if holder and holder ~= owner then return BUSY end
  record_format()
  redis.call('SET', claim, owner, 'PX', lease)
  return GRANTED
end

function operations.release(owner)
  if redis.call('GET', claim) ~= owner then return 0 end
  return redis.call('DEL', claim)
end

-- fingerprints is one string, in the order of the claim keys from KEYS[3] on.
function operations.mark(fingerprints, ttl)
  local SIZE, count = 16, #KEYS - 2
  local expiry = ttl == '0' and 'inf' or string.format('%d', now + ttl + 1)
  -- Redis refuses a script for lack of memory only at its first write, so that is one that adds.
  record_format()
  for i = 1, count do
    redis.call('ZADD', marks, expiry, fingerprints:sub((i - 1) * SIZE + 1, i * SIZE))
    redis.call('DEL', KEYS[i + 2])
  end
  -- Expired marks go faster than new ones come, but never so many that Redis stalls.
  local expired = math.min(redis.call('ZCOUNT', marks, 0, now), count + 100)
  if expired > 0 then redis.call('ZREMRANGEBYRANK', marks, 0, expired - 1) end
  return count
end

function operations.has(fingerprint)
  return is_marked(fingerprint) and 1 or 0
end

function operations.forget(fingerprint)
  return is_marked(fingerprint) and redis.call('ZREM', marks, fingerprint) or 0
end

function operations.count()
  return redis.call('ZCOUNT', marks, now + 1, 'inf')
end

return operations[ARGV[1]](unpack(ARGV, 2))
