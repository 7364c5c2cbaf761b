namespace Payouts.Coordination;

public interface ILeaseStore
{
    Task<IAsyncDisposable?> TryInsertAsync(string key, DateTimeOffset expiresAt, CancellationToken ct);
}

public sealed class LeaseManager(ILeaseStore store, TimeProvider clock)
{
    private const int DefaultDuration = 300_000;

    public Task<IAsyncDisposable?> TryAcquireAsync(string key, CancellationToken ct) =>
        TryAcquireAsync(key, DefaultDuration, ct);

    public Task<IAsyncDisposable?> TryAcquireAsync(string key, int duration, CancellationToken ct)
    {
        ArgumentOutOfRangeException.ThrowIfNegativeOrZero(duration);
        return store.TryInsertAsync(key, clock.GetUtcNow().AddMilliseconds(duration), ct);
    }
}
