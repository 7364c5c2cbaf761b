using Energy.Tariffs;

namespace Energy.Billing;

public sealed class UsagePricer(TariffHistory history)
{
    public async Task<decimal> PriceAsync(int planId, DateOnly day, decimal kilowattHours, CancellationToken ct)
    {
        var tariffs = await history.ForPlanAsync(planId, ct);
        var tariff = tariffs.LastOrDefault(t => t.EffectiveFrom <= day)
            ?? throw new InvalidOperationException($"Plan {planId} has no tariff on {day:O}.");

        return kilowattHours * tariff.UnitPrice;
    }
}
