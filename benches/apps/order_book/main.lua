---@alias Order {id: number, trader: number, quantity: number}
---@alias Level {orders: Order[], volume: number}

local PRICES, TRADERS = 200, 500
local levels, accounts, best_bid, best_ask, state = {}, {}, 80, 120, 7
for price = 0, PRICES - 1 do levels[price] = { orders = {}, volume = 0 } end
for trader = 0, TRADERS - 1 do accounts[trader] = { cash = 0, shares = 0, trades = 0 } end

---@type fun(limit: number): number
local function below(limit)
  state = state * 48271 % 2147483647
  return state % limit
end

---@type fun(buyer: table, seller: table, price: number, quantity: number)
local function settle(buyer, seller, price, quantity)
  buyer.cash, buyer.shares, buyer.trades = buyer.cash - price * quantity, buyer.shares + quantity, buyer.trades + 1
  seller.cash, seller.shares, seller.trades = seller.cash + price * quantity, seller.shares - quantity, seller.trades + 1
end

---@type fun(buys: boolean, price: number, order: Order)
local function fill(buys, price, order)
  local level = levels[price]
  while order.quantity > 0 and #level.orders > 0 do
    local resting = level.orders[1]
    local quantity = math.min(order.quantity, resting.quantity)
    order.quantity, resting.quantity = order.quantity - quantity, resting.quantity - quantity
    level.volume = level.volume - quantity
    if resting.quantity == 0 then table.remove(level.orders, 1) end
    local own, other = accounts[order.trader], accounts[resting.trader]
    if buys then settle(own, other, price, quantity) else settle(other, own, price, quantity) end
  end
end

---@type fun(buys: boolean, price: number, order: Order)
local function place(buys, price, order)
  while buys and order.quantity > 0 and best_ask <= price do
    fill(buys, best_ask, order)
    if order.quantity > 0 then best_ask = best_ask + 1 end
  end
  while not buys and order.quantity > 0 and best_bid >= price do
    fill(buys, best_bid, order)
    if order.quantity > 0 then best_bid = best_bid - 1 end
  end
  if order.quantity == 0 then return end
  local level = levels[price]
  level.orders[#level.orders + 1] = order
  level.volume = level.volume + order.quantity
  if buys then best_bid = math.max(best_bid, price) else best_ask = math.min(best_ask, price) end
end

---@type fun(level: Level, desk: number)
local function cancel(level, desk)
  local kept, volume = {}, 0
  for _, order in ipairs(level.orders) do
    if order.trader % 8 ~= desk then kept[#kept + 1], volume = order, volume + order.quantity end
  end
  level.orders, level.volume = kept, volume
end

for id = 0, tonumber(arg[1]) - 1 do
  local trader = below(TRADERS)
  local price = 90 + below(20)
  if below(4) == 0 then
    cancel(levels[price + (price < 100 and -2 or 2)], trader % 8)
  else
    local order = { id = id, trader = trader, quantity = 1 + below(100) }
    if below(2) == 0 then place(true, price - 2, order) else place(false, price + 2, order) end
  end
end
local resting, trades, richest = 0, 0, -math.huge
for price = 0, PRICES - 1 do resting = resting + levels[price].volume end
for trader = 0, TRADERS - 1 do
  local account = accounts[trader]
  trades, richest = trades + account.trades, math.max(richest, account.cash + 100 * account.shares)
end
print(string.format("%d trades, %d shares resting, best result %d", trades / 2, resting, richest))
