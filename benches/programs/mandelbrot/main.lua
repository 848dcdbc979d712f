local MAX_STEPS = 200

---@type fun(cr: number, ci: number): number
local function escape_time(cr, ci)
  local zr, zi, steps = 0.0, 0.0, 0
  while steps < MAX_STEPS and zr * zr + zi * zi <= 4.0 do
    zr, zi = zr * zr - zi * zi + cr, 2.0 * zr * zi + ci
    steps = steps + 1
  end
  return steps
end

local size = tonumber(arg[1])
local scale = 2.0 / size
local inside, total = 0, 0
for y = 0, size - 1 do
  for x = 0, size - 1 do
    local steps = escape_time(x * scale - 1.5, y * scale - 1.0)
    total = total + steps
    if steps == MAX_STEPS then inside = inside + 1 end
  end
end
print(string.format("inside: %d", inside))
print(string.format("total steps: %d", total))
