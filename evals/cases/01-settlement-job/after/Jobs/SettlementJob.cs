using Payouts.Coordination;

namespace Payouts.Jobs;

public interface ISettlementRunner
{
    Task SettleAsync(string region, CancellationToken ct);
}

public sealed class SettlementJob(LeaseManager leases, ISettlementRunner runner, SettlementOptions options)
{
    public async Task RunAsync(CancellationToken ct)
    {
        using var timeout = CancellationTokenSource.CreateLinkedTokenSource(ct);
        timeout.CancelAfter(TimeSpan.FromSeconds(options.TimeoutSeconds));

        // Every replica runs this job; only the lease holder may pay out.
        await using var lease = await leases.TryAcquireAsync(
            $"settlement:{options.Region}", options.TimeoutSeconds * 2, timeout.Token);
        if (lease is null)
        {
            return;
        }

        await runner.SettleAsync(options.Region, timeout.Token);
    }
}
