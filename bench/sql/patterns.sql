-- patterns.wh for DuckDB: how many matches each pattern has, and the sum of their ticks.
with
good as (from rated where score > 0),
bad as (from rated where score < 0),
revenge as (
    select distinct p.a, p.b, p.t as t1, q.t
    from bad p join bad q on q.a = p.b and q.b = p.a and q.t > p.t and q.t <= p.t + 30
),
snub as (
    select distinct p.a, p.b, p.t + 14 as t
    from (from rated where score >= 5 and t + 14 <= (select max(t) from rated)) p
    anti join rated q on q.a = p.b and q.b = p.a and q.t <= p.t + 14
),
piled as (
    select distinct p.b as u, p.a, q.a as b, r.a as c, p.t as t1, r.t
    from bad p
    join bad q on q.b = p.b and q.t > p.t and q.t < p.t + 7
    join bad r on r.b = p.b and r.t > q.t and r.t <= p.t + 7
),
pile_on as (
    select distinct u, p.a, p.b, c, p.t
    from piled p anti join good g on g.b = p.u and g.t > p.t1 and g.t < p.t
),
fall as (
    select p.u, p.s, min(q.s) as t
    from trusted p join shunned q on q.u = p.u and q.s > p.s
    group by all
),
praise as (
    select r.* from rated r join trusted x on x.u = r.b and x.s < r.t and r.t <= x.e where score >= 3
),
denunciation as (
    select r.* from rated r join trusted x on x.u = r.a and x.s < r.t and r.t <= x.e where score = -10
),
burned as (
    select distinct p.a, p.b, min(q.t) as t
    from praise p join denunciation q on q.b = p.b and q.t > p.t and q.t <= p.t + 60
    group by p.a, p.b, p.t
),
ring as (
    select distinct p.a, p.b, q.b as c, r.t
    from good p
    join good q on q.a = p.b and q.t > p.t and q.t < p.t + 180 and q.b <> p.a
    join good r on r.a = q.b and r.b = p.a and r.t > q.t and r.t <= p.t + 180
),
answered as (
    select distinct p.a, p.b, p.t as t1, min(r.t) as t
    from bad p
    join bad r on r.a = p.b and r.b = p.a and r.t > p.t and r.t <= p.t + 90
    join rated q on q.a = p.b and q.b <> p.a and q.t > p.t and q.t < r.t
    group by p.a, p.b, p.t, q.t
),
grudge as (
    from answered p anti join good g on g.a = p.a and g.t > p.t1 and g.t < p.t
),
warning as (
    select distinct p.a, s.b, s.t
    from bad s
    join good r on r.b = s.a and r.t < s.t and r.t > s.t - 30
    join good q on q.b = r.a and q.t < r.t and q.t > s.t - 30
    join good p on p.b = q.a and p.t < q.t and p.t >= s.t - 30
)
select count(*), coalesce(sum(t), 0) from revenge
union all select count(*), coalesce(sum(t), 0) from snub
union all select count(*), coalesce(sum(t), 0) from pile_on
union all select count(*), coalesce(sum(t), 0) from fall
union all select count(*), coalesce(sum(t), 0) from burned
union all select count(*), coalesce(sum(t), 0) from ring
union all select count(*), coalesce(sum(t), 0) from grudge
union all select count(*), coalesce(sum(t), 0) from warning
