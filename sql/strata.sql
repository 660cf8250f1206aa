-- One row per stratum and arm, for the stratified estimator. A stratum that lacks an arm is left
-- out for every arm, so that all are judged on the same mix.
with strata as (
    select
        stratum,
        sum(weight) as weight
    from units
    group by stratum
    having count(distinct arm) filter (where is_observed) = $arms
)

select
    units.stratum,
    units.arm,
    strata.weight / sum(units.weight) as expansion,
    sum(units.weight * units.numerator) / sum(units.weight) as numerator,
    sum(units.weight * units.denominator) / sum(units.weight) as denominator
from units
inner join strata on units.stratum = strata.stratum
where units.is_observed
group by units.stratum, units.arm, strata.weight
order by units.stratum, units.arm
