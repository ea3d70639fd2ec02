// Uses JNI to hold Java arrays still while the CPU device works in them.

#include "Api/Handles.h"

#include <jni.h>

/// `nereid_queue_run`, where each argument that has an entry in `arrays` is an offset into it.
extern "C" JNIEXPORT jlong JNICALL Java_dev_nereid_internal_ffi_PinnedArrays_run(
    JNIEnv *java, jclass, jlong queue, jlong kernel, jlong grid, jlong argumentArray,
    jobjectArray arrays) {
  auto *arguments = reinterpret_cast<nereid_argument *>(argumentArray);
  jsize count = java->GetArrayLength(arrays);
  if (java->EnsureLocalCapacity(count) != JNI_OK)
    return 0;
  // No other JNI call may come between pinning and releasing.
  jarray objects[nereid::limits::parameters];
  void *elements[nereid::limits::parameters] = {};
  // -Xcheck:jni hands out copies, so an array that is given twice has to be pinned once.
  jsize firstUse[nereid::limits::parameters];
  for (jsize i = 0; i < count; ++i) {
    objects[i] = static_cast<jarray>(java->GetObjectArrayElement(arrays, i));
    for (firstUse[i] = 0; !java->IsSameObject(objects[firstUse[i]], objects[i]);)
      ++firstUse[i];
  }
  bool pinned = true;
  for (jsize i = 0; i < count && pinned; ++i)
    if (objects[i]) {
      if (firstUse[i] == i)
        elements[i] = java->GetPrimitiveArrayCritical(objects[i], nullptr);
      arguments[i].value += reinterpret_cast<uint64_t>(elements[firstUse[i]]);
      pinned = elements[firstUse[i]] != nullptr;
    }
  // If not, an OutOfMemoryError is pending.
  nereid_error *error = pinned
                            ? nereid_queue_run(reinterpret_cast<nereid_queue *>(queue),
                                               reinterpret_cast<nereid_kernel *>(kernel),
                                               reinterpret_cast<uint32_t *>(grid), arguments, count)
                            : nullptr;
  for (jsize i = count; i-- > 0;)
    if (elements[i])
      java->ReleasePrimitiveArrayCritical(objects[i], elements[i], 0);
  return reinterpret_cast<jlong>(error);
}
