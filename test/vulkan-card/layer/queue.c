/* The card's queues, and its loss. Each queue is a thread, which hands a batch to lavapipe's one queue only when
 * the batch's waits are over. So a queue that waits does not hold up the others. Semaphores must be timelines. */
#include "card.h"

#include <sys/queue.h>
#include <unistd.h>

/* How long a wait goes on before it looks whether the device is lost, in nanoseconds. */
enum { SLICE = 5000000 };

struct batch {
    STAILQ_ENTRY(batch) link;
    struct kiln_arena arena;
    VkSemaphoreWaitInfo waits;
    VkTimelineSemaphoreSubmitInfo values;
    VkSubmitInfo submit;
    VkFence fence;
    bool loses_device;
};

struct queue {
    void *dispatch; /* the loader's */
    struct queue *next;
    struct card *card;
    uint32_t family, index;
    pthread_t thread;
    STAILQ_HEAD(, batch) batches; /* a batch stays here until lavapipe has it */
};

/* ---- Waiting ---- */

static VkResult wait_in_slices(struct card *card, const VkSemaphoreWaitInfo *semaphores, uint32_t fence_count,
                               const VkFence *fences, VkBool32 all, uint64_t timeout) {
    for (;; timeout -= SLICE) {
        if (card->is_lost)
            return VK_ERROR_DEVICE_LOST;
        uint64_t slice = timeout < SLICE ? timeout : SLICE;
        VkResult result = semaphores ? card->WaitSemaphores(card->device, semaphores, slice)
                                     : card->WaitForFences(card->device, fence_count, fences, all, slice);
        if (result != VK_TIMEOUT || timeout <= SLICE)
            return result;
    }
}

static VkResult WaitSemaphores(VkDevice device, const VkSemaphoreWaitInfo *info, uint64_t timeout) {
    FAIL_IN_TURN(VK_ERROR_OUT_OF_HOST_MEMORY);
    return wait_in_slices(card_of(device), info, 0, NULL, VK_TRUE, timeout);
}

static VkResult WaitForFences(VkDevice device, uint32_t count, const VkFence *fences, VkBool32 all,
                              uint64_t timeout) {
    FAIL_IN_TURN(VK_ERROR_OUT_OF_HOST_MEMORY);
    return wait_in_slices(card_of(device), NULL, count, fences, all, timeout);
}

static void drain_lavapipe(struct card *card, bool loses_device) {
    pthread_mutex_lock(&card->real_lock);
    card->QueueWaitIdle(card->real_queue);
    if (loses_device)
        card->is_lost = true;
    pthread_mutex_unlock(&card->real_lock);
}

static VkResult drain(struct queue *queue) {
    struct card *card = queue->card;
    pthread_mutex_lock(&card->lock);
    while (!STAILQ_EMPTY(&queue->batches))
        pthread_cond_wait(&card->changed, &card->lock);
    pthread_mutex_unlock(&card->lock);
    drain_lavapipe(card, false);
    return card->is_lost ? VK_ERROR_DEVICE_LOST : VK_SUCCESS;
}

static VkResult QueueWaitIdle(VkQueue queue) {
    FAIL_IN_TURN(VK_ERROR_OUT_OF_HOST_MEMORY);
    return drain((struct queue *)queue);
}

static VkResult DeviceWaitIdle(VkDevice device) {
    FAIL_IN_TURN(VK_ERROR_OUT_OF_HOST_MEMORY);
    VkResult result = VK_SUCCESS;
    for (struct queue *queue = card_of(device)->queues; queue; queue = queue->next)
        result = drain(queue);
    return result;
}

/* ---- Submitting ---- */

static void run_batch(struct card *card, struct batch *batch) {
    if (batch->waits.semaphoreCount)
        wait_in_slices(card, &batch->waits, 0, NULL, VK_TRUE, UINT64_MAX);
    if (settings.delay)
        usleep((useconds_t)settings.delay);
    if (batch->loses_device)
        drain_lavapipe(card, true);
    pthread_mutex_lock(&card->real_lock);
    if (!card->is_lost && card->QueueSubmit(card->real_queue, 1, &batch->submit, batch->fence) != VK_SUCCESS)
        die("lavapipe refuses a submission");
    pthread_mutex_unlock(&card->real_lock);
}

static void *run_queue(void *data) {
    struct queue *queue = data;
    struct card *card = queue->card;
    pthread_mutex_lock(&card->lock);
    for (struct batch *batch; (batch = STAILQ_FIRST(&queue->batches)) || !card->is_closing;) {
        if (!batch) {
            pthread_cond_wait(&card->changed, &card->lock);
            continue;
        }
        pthread_mutex_unlock(&card->lock);
        run_batch(card, batch);
        pthread_mutex_lock(&card->lock);
        STAILQ_REMOVE_HEAD(&queue->batches, link);
        kiln_arena_free(&batch->arena);
        free(batch);
        pthread_cond_broadcast(&card->changed);
    }
    pthread_mutex_unlock(&card->lock);
    return NULL;
}

/* Handles and the values of semaphores all have 64 bits. */
static void *keep(struct batch *batch, const void *items, uint32_t count) {
    return count ? memcpy(kiln_new(&batch->arena, uint64_t, count), items, count * sizeof(uint64_t)) : NULL;
}

static struct batch *copy_batch(const VkSubmitInfo *info) {
    const VkTimelineSemaphoreSubmitInfo *values =
        find_in_chain(info, VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO);
    uint32_t waits = info->waitSemaphoreCount, signals = info->signalSemaphoreCount;
    if (!values && waits + signals)
        die("a submission has a semaphore that is not a timeline");
    struct batch *batch = allocate(sizeof *batch);
    batch->waits =
        (VkSemaphoreWaitInfo){VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO, .semaphoreCount = waits,
                              .pSemaphores = keep(batch, info->pWaitSemaphores, waits),
                              .pValues = waits ? keep(batch, values->pWaitSemaphoreValues, waits) : NULL};
    batch->values = (VkTimelineSemaphoreSubmitInfo){
        VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO, .signalSemaphoreValueCount = signals,
        .pSignalSemaphoreValues = signals ? keep(batch, values->pSignalSemaphoreValues, signals) : NULL};
    batch->submit =
        (VkSubmitInfo){VK_STRUCTURE_TYPE_SUBMIT_INFO,
                       &batch->values,
                       .commandBufferCount = info->commandBufferCount,
                       .pCommandBuffers = keep(batch, info->pCommandBuffers, info->commandBufferCount),
                       .signalSemaphoreCount = signals,
                       .pSignalSemaphores = keep(batch, info->pSignalSemaphores, signals)};
    return batch;
}

/* The submission that loses the device succeeds, as one with a faulty kernel would. */
static VkResult QueueSubmit(VkQueue handle, uint32_t count, const VkSubmitInfo *submits, VkFence fence) {
    FAIL_IN_TURN(VK_ERROR_OUT_OF_DEVICE_MEMORY);
    struct queue *queue = (struct queue *)handle;
    struct card *card = queue->card;
    if (card->is_lost)
        return VK_ERROR_DEVICE_LOST;
    bool loses_device = ++card_counters.submits == settings.lose;
    pthread_mutex_lock(&card->lock);
    for (uint32_t i = 0; i == 0 || i < count; i++) {
        struct batch *batch =
            copy_batch(count ? &submits[i] : &(VkSubmitInfo){.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO});
        batch->fence = i + 1 >= count ? fence : VK_NULL_HANDLE;
        batch->loses_device = loses_device;
        STAILQ_INSERT_TAIL(&queue->batches, batch, link);
    }
    pthread_cond_broadcast(&card->changed);
    pthread_mutex_unlock(&card->lock);
    return VK_SUCCESS;
}

/* ---- Making queues ---- */

void start_queues(struct card *card, const VkDeviceCreateInfo *info) {
    card->GetDeviceQueue(card->device, 0, 0, &card->real_queue);
    for (uint32_t i = 0; i < info->queueCreateInfoCount; i++)
        for (uint32_t index = 0; index < info->pQueueCreateInfos[i].queueCount; index++) {
            struct queue *queue = allocate(sizeof *queue);
            *queue = (struct queue){*(void **)card->device, card->queues, card,
                                    info->pQueueCreateInfos[i].queueFamilyIndex, .index = index};
            STAILQ_INIT(&queue->batches);
            card->queues = queue;
            if (pthread_create(&queue->thread, NULL, run_queue, queue) != 0)
                die("cannot start a thread");
        }
}

void stop_queues(struct card *card) {
    drain_lavapipe(card, true);
    pthread_mutex_lock(&card->lock);
    card->is_closing = true;
    pthread_cond_broadcast(&card->changed);
    pthread_mutex_unlock(&card->lock);
    for (struct queue *queue; (queue = card->queues); free(queue)) {
        card->queues = queue->next;
        pthread_join(queue->thread, NULL);
    }
}

static void GetDeviceQueue(VkDevice device, uint32_t family, uint32_t index, VkQueue *handle) {
    struct queue *queue = card_of(device)->queues;
    while (queue && (queue->family != family || queue->index != index))
        queue = queue->next;
    *handle = (VkQueue)queue;
}

static void GetDeviceQueue2(VkDevice device, const VkDeviceQueueInfo2 *info, VkQueue *handle) {
    GetDeviceQueue(device, info->queueFamilyIndex, info->queueIndex, handle);
}

static VkResult CreateCommandPool(VkDevice device, const VkCommandPoolCreateInfo *info,
                                  const VkAllocationCallbacks *allocator, VkCommandPool *pool) {
    FAIL_IN_TURN(VK_ERROR_OUT_OF_HOST_MEMORY);
    VkCommandPoolCreateInfo real = *info;
    real.queueFamilyIndex = 0;
    return count_creation(card_of(device)->CreateCommandPool(device, &real, allocator, pool));
}

const struct hook queue_hooks[] = {
    HOOK(GetDeviceQueue), HOOK(GetDeviceQueue2),   HOOK(QueueSubmit),
    HOOK(QueueWaitIdle),  HOOK(DeviceWaitIdle),    HOOK(WaitSemaphores),
    HOOK(WaitForFences),  HOOK(CreateCommandPool), {0},
};
