namespace Payouts.Jobs;

public sealed class SettlementOptions
{
    public SettlementOptions(string region)
    {
        ArgumentException.ThrowIfNullOrWhiteSpace(region);
        Region = region;
    }

    public string Region { get; }
}
