---@alias Vector {x: number, y: number}
---@alias Particle {position: Vector, velocity: Vector, life: number}

local SIDE, CELLS = 256, 32
local particles, seed, contacts = {}, 11, 0

---@type fun(a: Vector, b: Vector): Vector
local function plus(a, b) return { x = a.x + b.x, y = a.y + b.y } end

---@type fun(a: Vector, factor: number): Vector
local function times(a, factor) return { x = a.x * factor, y = a.y * factor } end

---@type fun(): number
local function random()
  seed = seed * 48271 % 2147483647
  return seed / 2147483647
end

---@type fun()
local function emit()
  local position = { x = random() * SIDE, y = random() * SIDE }
  local velocity = { x = random() - 0.5, y = random() - 0.5 }
  particles[#particles + 1] = { position = position, velocity = velocity, life = 50 + math.floor(random() * 100) }
end

---@type fun(particle: Particle)
local function move(particle)
  local velocity = times(plus(particle.velocity, { x = 0, y = -0.002 }), 0.99)
  local next = plus(particle.position, velocity)
  if next.x < 0 or next.x >= SIDE then velocity.x = -velocity.x end
  if next.y < 0 or next.y >= SIDE then velocity.y = -velocity.y end
  particle.position, particle.velocity, particle.life = plus(particle.position, velocity), velocity, particle.life - 1
end

---@type fun()
local function collide()
  local grid = {}
  for cell = 1, CELLS * CELLS do grid[cell] = {} end
  for _, particle in ipairs(particles) do
    local members = grid[math.floor(particle.position.y / 8) * CELLS + math.floor(particle.position.x / 8) + 1]
    members[#members + 1] = particle
  end
  for _, members in ipairs(grid) do
    for rank = 1, #members do
      for other = rank + 1, #members do
        local a, b = members[rank], members[other]
        local gap = plus(a.position, times(b.position, -1))
        local distance = math.sqrt(gap.x * gap.x + gap.y * gap.y)
        if distance > 0 and distance < 2 then
          local push = times(gap, 0.05 / distance)
          a.velocity, b.velocity, contacts = plus(a.velocity, push), plus(b.velocity, times(push, -1)), contacts + 1
        end
      end
    end
  end
end

for _ = 1, tonumber(arg[1]) do
  for _ = 1, 40 do emit() end
  local kept = {}
  for _, particle in ipairs(particles) do
    move(particle)
    if particle.life > 0 then kept[#kept + 1] = particle end
  end
  particles = kept
  collide()
end
local height = 0
for _, particle in ipairs(particles) do height = height + particle.position.y end
print(string.format("%d alive, %d contacts, height %.3f", #particles, contacts, height))
