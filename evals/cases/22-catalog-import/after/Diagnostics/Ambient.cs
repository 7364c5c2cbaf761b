using Catalog.Suppliers;

namespace Catalog.Diagnostics;

/// <summary>Values that the log enricher attaches to each log line.</summary>
public static class Ambient
{
    private static readonly AsyncLocal<Supplier?> Slot = new();

    public static Supplier? Supplier => Slot.Value;

    public static IDisposable Enter(Supplier supplier)
    {
        var scope = new Scope(Slot.Value);
        Slot.Value = supplier;
        return scope;
    }

    private sealed class Scope(Supplier? previous) : IDisposable
    {
        public void Dispose() => Slot.Value = previous;
    }
}
