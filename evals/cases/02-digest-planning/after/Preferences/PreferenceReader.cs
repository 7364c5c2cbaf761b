namespace Bulletin.Preferences;

public sealed record DigestPreferences(bool Enabled, int MaxItems)
{
    public static DigestPreferences Default { get; } = new(Enabled: false, MaxItems: 10);
}

public interface IPreferenceStore
{
    Task<DigestPreferences?> LoadAsync(Guid userId, CancellationToken ct);
}

public sealed class PreferenceReader(IPreferenceStore store)
{
    public async Task<DigestPreferences> FindAsync(Guid userId, CancellationToken ct) =>
        await store.LoadAsync(userId, ct) ?? DigestPreferences.Default;
}
