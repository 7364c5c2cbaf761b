namespace Payouts.Jobs;

public sealed class SettlementOptions
{
    public SettlementOptions(string region, int timeoutSeconds = 120)
    {
        ArgumentException.ThrowIfNullOrWhiteSpace(region);
        ArgumentOutOfRangeException.ThrowIfLessThan(timeoutSeconds, 30);
        ArgumentOutOfRangeException.ThrowIfGreaterThan(timeoutSeconds, 3600);
        Region = region;
        TimeoutSeconds = timeoutSeconds;
    }

    public string Region { get; }

    public int TimeoutSeconds { get; }
}
