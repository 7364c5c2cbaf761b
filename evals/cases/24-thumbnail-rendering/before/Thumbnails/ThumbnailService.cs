using Gallery.Imaging;

namespace Gallery.Thumbnails;

public sealed class ThumbnailService(IImageResizer resizer) : IDisposable
{
    private const int Width = 320;

    private readonly SemaphoreSlim _slots = new(4, 4);

    /// <summary>Returns null when no thumbnail could be made.</summary>
    public async Task<byte[]?> TryRenderAsync(Guid photoId, CancellationToken ct)
    {
        await _slots.WaitAsync(ct);
        try
        {
            return await resizer.ResizeAsync(photoId, Width, ct);
        }
        finally
        {
            _slots.Release();
        }
    }

    public void Dispose() => _slots.Dispose();
}
